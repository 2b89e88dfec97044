; Map, filter and fold, on a list that is shared and on the new ones that they make.
(data (List a) nil (cons a (List a)))
(define (range from to) (if (= from to) nil (cons from (range (+ from 1) to))))
(define (map f xs) (case xs [nil nil] [(cons x rest) (cons (f x) (map f rest))]))
(define (filter keep? xs)
  (case xs [nil nil] [(cons x rest) (if (keep? x) (cons x (filter keep? rest)) (filter keep? rest))]))
(define (fold f total xs) (case xs [nil total] [(cons x rest) (fold f (f total x) rest)]))
(define (run n xs total)
  (if (= n 0)
      total
      (let ([shifted (map (lambda (x) (+ x n)) xs)]
            [squares (map (lambda (x) (* x x)) (filter (lambda (x) (> (% x 3) 0)) shifted))])
        (run (- n 1) xs (% (fold (lambda (a b) (+ a b)) total squares) 1000003)))))

(print (int->string (run 20000 (range 0 1000) 0)))
(print "\n")
