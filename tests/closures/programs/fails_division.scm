(define (average total count) (/ total count))
(print "before\n")
(average 1 (string-length (read-line)))
