(data (List a) nil (cons a (List a)))
(data Shape dot (circle Int) (rect Int Int) (named String Shape2))
(data Shape2 (square Int) (label String String))
(data Term zero one (neg Term) (plus Term Term) two)
(define (show n) (print (int->string n)) (print "\n"))
(define (area shape)
  (case shape
    [dot 0]
    [(circle r) (* 3 (* r r))]
    [(rect w h) (* w h)]
    [(named _ (square side)) (* side side)]
    [(named a (label b c)) (string-length (string-append a (string-append b c)))]))
(show (area dot)) (show (area (circle 2))) (show (area (rect 2 3)))
(show (area (named (int->string 1) (square 5))))
(show (area (named "a" (label (int->string 22) "ccc"))))

(define (simplify term)
  (case term
    [(neg (neg inner)) (simplify inner)]
    [(plus zero other) (simplify other)]
    [(plus other zero) (simplify other)]
    [(plus one one) two]
    [(plus left right) (plus (simplify left) (simplify right))]
    [same same]))
(define (text term)
  (case term
    [zero "0"] [one "1"] [two "2"]
    [(neg inner) (string-append "-" (text inner))]
    [(plus left right) (string-append (string-append (text left) "+") (text right))]))
(print (text (simplify (plus (neg (neg (plus one one))) (plus zero (plus (neg two) zero))))))
(print "\n")

(define (classify a b)
  (case (mkpair a b)
    [(mkpair nil _) 0]
    [(mkpair (cons 1 _) #t) 1]
    [(mkpair (cons -1 (cons n nil)) _) n]
    [(mkpair (cons n _) #f) (* n 10)]
    [_ 9]))
(show (classify nil #t)) (show (classify (cons 1 nil) #t)) (show (classify (cons -1 (cons 7 nil)) #f))
(show (classify (cons 1 nil) #f)) (show (classify (cons -1 nil) #t))
(case (print "") [unit (print "unit\n")])
