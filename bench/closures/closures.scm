; Closures that escape: pipelines put together at run time, and continuations.
(define (adder n) (lambda (x) (+ x n)))
(define (scaler n) (lambda (x) (% (* x n) 1000003)))
(define (compose f g) (lambda (x) (f (g x))))
(define (pipeline depth n)
  (if (= depth 0) (adder n) (compose (if (= (% (+ n depth) 3) 0) (scaler depth) (adder depth)) (pipeline (- depth 1) n))))
(define (run n total) (if (= n 0) total (run (- n 1) (% ((pipeline 8 n) total) 1000003))))
(define (fib n return)
  (if (< n 2) (return n) (fib (- n 1) (lambda (a) (fib (- n 2) (lambda (b) (return (+ a b))))))))

(print (int->string (+ (run 3000000 1) (fib 35 (lambda (x) x)))))
(print "\n")
