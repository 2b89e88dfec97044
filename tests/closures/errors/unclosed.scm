(define (double n)
  (* n 2)

(print (int->string (double 4)))
