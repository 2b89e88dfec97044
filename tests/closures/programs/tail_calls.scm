; Each of these would take far more than the 64 KiB of the smallest CPU if it took any stack.
(define (show n) (print (int->string n)) (print "\n"))
(define (even? n) (or (= n 0) (odd? (- n 1))))
(define (odd? n) (and (not (= n 0)) (even? (- n 1))))
(print (if (and (even? 9000) (odd? 9001)) "yes\n" "no\n"))

(define (few n) (many n 1 2 3 4 5 6 7 8 9 10 (mkpair 11 "twelve")))
(define (many n a b c d e f g h i j pair)
  (if (= n 0) (mkpair (+ (+ a j) (fst pair)) (mkpair (snd pair) (mkpair e i))) (few (- n 1))))
(show (fst (few 9000)))

(data Knot (knot (-> Knot Int Int Int Int Int Int Int Int Int Int)))
(define (pull k n a b c d e f g h) (case k [(knot next) (next k n a b c d e f g h)]))
(show (pull (knot (lambda (k n a b c d e f g h) (if (= n 0) a (pull k (- n 1) b c d e f g h a)))) 9003 1 2 3 4 5 6 7 8))

(define (step n next) (next (- n 1)))
(define (count n total) (if (= n 0) total (step n (lambda (less) (count less (+ total 2))))))
(show (count 9000 0))
(define (sum n return) (if (= n 0) (return 0) (sum (- n 1) (lambda (total) (return (+ total n))))))
(show (sum 200 (lambda (total) total)))
