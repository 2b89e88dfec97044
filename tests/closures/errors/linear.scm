(let ([(linear s) "hello"])
  (mkpair
    (lambda () (print s))
    (lambda () (print (reverse s)))))
(let ([(linear s) "once on each path"])
  (if (= 1 1) (print s) (print (reverse s))))
(let ([(linear s) "twice on one"])
  (if (= 1 1) (print s) unit)
  s)
