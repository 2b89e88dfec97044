; A closure that is dropped unused, one that captures itself, and a string that two closures share.
(let [(x 42)] (lambda (y) (+ x y)))

(let ([f (lambda (n) (if (= n 0) (print "counted down\n") (f (- n 1))))])
  (f 42))

(define both
  (let ([s "hello"])
    (mkpair
      (lambda () (print s))
      (lambda () (print (reverse s))))))

((snd both))
((fst both))
((snd both))
(print "\n")
