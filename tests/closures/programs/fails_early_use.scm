(define (greet) (print greeting))
(greet)
(define greeting "hello")
