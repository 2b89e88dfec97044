; Updates of shared data leave the old version as it was.
(data Tree leaf (node Tree String Int Tree))
(define (insert tree key)
  (case tree
    [leaf (node leaf (int->string key) key leaf)]
    [(node left name here right)
     (if (< key here) (node (insert left key) name here right)
         (if (> key here) (node left name here (insert right key)) tree))]))
(define (rotate tree)
  (case tree [(node (node a x i b) y j c) (node a x i (node b y j c))] [_ tree]))
(define (prune tree limit)
  (case tree
    [leaf leaf]
    [(node left name key right)
     (if (> key limit) (prune left limit) (node (prune left limit) (reverse name) key (prune right limit)))]))
(define (walk tree)
  (case tree [leaf unit] [(node left name _ right) (print "(") (walk left) (print name) (walk right) (print ")")]))
(define (line tree) (walk tree) (print "\n"))
(define (grow tree n) (if (= n 0) tree (grow (insert tree (+ 10 (% (* n 7) 11))) (- n 1))))
(let ([old (grow leaf 6)] [new (rotate (grow old 12))])
  (line (prune new 16))
  (line old)
  (line (prune (rotate (rotate old)) 18))
  (line new))
