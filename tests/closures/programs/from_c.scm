(data Shape (circle Int) (rect Int Int))
(extern putchar (-> CInt CInt))
(extern negative (-> CInt))
(extern is_odd (-> Int Bool))
(extern shout (-> String String))
(extern inspect (-> (-> Int Int) Unit))
(extern turn (-> (-> Shape Shape) Shape))
(extern keep (-> (-> String String) Unit))
(extern use_kept (-> Unit))

(let ([a 1000]
      [b (negative)]
      [f (lambda (n) (if (< n b) a (+ 1 (f (- n 1)))))])
  (inspect f))
(let ([size 3] [scaled (lambda (shape) (case shape [(circle r) (circle r)] [(rect w h) (rect (* h size) w)]))])
  (case (turn scaled) [(rect 15 4) (print "turned\n")] [_ (print "wrong\n")]))
(let ([suffix (shout "kept")]) (keep (lambda (s) (string-append s suffix))))
(use_kept)
(putchar (if (and (is_odd 3) (not (is_odd 256))) 10 63))
