; All the ways to place twelve queens, as a list of lists that share their tails.
(data (List a) nil (cons a (List a)))
(define (safe? queen distance placed)
  (case placed
    [nil #t]
    [(cons other rest)
     (and (not (= queen other)) (not (= queen (+ other distance))) (not (= queen (- other distance)))
          (safe? queen (+ distance 1) rest))]))
(define (extend queen placed found)
  (if (= queen 0) found (extend (- queen 1) placed (if (safe? queen 1 placed) (cons (cons queen placed) found) found))))
(define (extend-all size boards found)
  (case boards [nil found] [(cons placed rest) (extend-all size rest (extend size placed found))]))
(define (solve size rows) (if (= rows 0) (cons nil nil) (extend-all size (solve size (- rows 1)) nil)))
(define (length xs n) (case xs [nil n] [(cons _ rest) (length rest (+ n 1))]))

(print (int->string (length (solve 12 12) 0)))
(print "\n")
