; Okasaki's red-black tree: insert scattered keys, and add up the values.
(data Color red black)
(data Tree leaf (node Color Tree Int Int Tree))

(define (balance color left key value right)
  (case (mkpair color (mkpair left right))
    [(mkpair black (mkpair (node red (node red a xk xv b) yk yv c) d))
     (node red (node black a xk xv b) yk yv (node black c key value d))]
    [(mkpair black (mkpair (node red a xk xv (node red b yk yv c)) d))
     (node red (node black a xk xv b) yk yv (node black c key value d))]
    [(mkpair black (mkpair a (node red (node red b yk yv c) zk zv d)))
     (node red (node black a key value b) yk yv (node black c zk zv d))]
    [(mkpair black (mkpair a (node red b yk yv (node red c zk zv d))))
     (node red (node black a key value b) yk yv (node black c zk zv d))]
    [_ (node color left key value right)]))

(define (add tree key value)
  (case tree
    [leaf (node red leaf key value leaf)]
    [(node color left k v right)
     (if (< key k) (balance color (add left key value) k v right)
         (if (> key k) (balance color left k v (add right key value)) (node color left key value right)))]))

(define (insert tree key value)
  (case (add tree key value) [leaf leaf] [(node _ left k v right) (node black left k v right)]))
(define (fill tree n) (if (= n 0) tree (fill (insert tree (% (* n 7919) 200003) n) (- n 1))))
(define (sum tree total) (case tree [leaf total] [(node _ left _ v right) (sum right (+ v (sum left total)))]))

(print (int->string (sum (fill leaf 1500000) 0)))
(print "\n")
