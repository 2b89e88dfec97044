(print (substring "abc" 1 3))
(print "\n")
(string-ref "abc" -1)
