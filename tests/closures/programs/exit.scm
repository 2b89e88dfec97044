(define kept (int->string 5))
(define (quit message) (print message) (print kept) (print "\n") (exit 3))
(print (if (string=? kept "5") (quit (string-append "bye " kept)) "no"))
(print "not reached\n")
