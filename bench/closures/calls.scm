; Calls that are not tail calls: Fibonacci's, Takeuchi's and Ackermann's functions.
(define (fib n) (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2)))))
(define (tak x y z) (if (< y x) (tak (tak (- x 1) y z) (tak (- y 1) z x) (tak (- z 1) x y)) z))
(define (ack m n) (if (= m 0) (+ n 1) (ack (- m 1) (if (= n 0) 1 (ack m (- n 1))))))

(print (int->string (+ (fib 39) (+ (tak 30 20 10) (ack 3 10)))))
(print "\n")
