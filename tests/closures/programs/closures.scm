(data (List a) nil (cons a (List a)))
(data Stream (more Int (-> Stream)))
(data Shape (circle Int) (named String Int))
(define (show n) (print (int->string n)) (print "\n"))
(define (adder n) (lambda (x) (+ x n)))
(define (call-all fs x) (case fs [nil x] [(cons f rest) (call-all rest (f x))]))
(show (call-all (cons (adder 1) (cons (adder 20) (cons (lambda (x) (* x 2)) nil))) 0))

; Closures that capture one another outlive their `let`, in any order.
(define (parity name)
  (let ([even (lambda (n) (if (= n 0) (mkpair name odd-name) (odd (- n 1))))]
        [odd (lambda (n) (if (= n 0) (mkpair "odd" odd-name) (even (- n 1))))])
    (mkpair even odd)))
(define odd-name "!")
(let ([pair (parity (reverse "neve"))] [odd (snd (parity (int->string 0)))])
  (print (fst ((fst pair) 10)))
  (print (fst (odd 7)))
  (print (fst ((snd pair) 4)))
  (print "\n"))

(data Machine (state String (-> Machine)))
(define (lights suffix)
  (let ([red (lambda () (state (string-append "red" suffix) green))]
        [green (lambda () (state "green " amber))]
        [amber (lambda () (state "amber " red))])
    red))
(define (cycle next n) (if (= n 0) (print "\n") (case (next) [(state name later) (print name) (cycle later (- n 1))])))
(cycle (lights (reverse " !")) 5)

(define (from n) (more n (lambda () (from (+ n 1)))))
(define (nth stream n) (case stream [(more x rest) (if (= n 0) x (nth (rest) (- n 1)))]))
(show (nth (from 5) 300))
(define ones (more 1 (lambda () ones)))
(show (nth ones 3))

; Values of several words, or none, as captives, arguments and results.
(define (keep shape nothing) (lambda (other pair) (if (fst pair) (mkpair shape nothing) (mkpair other (snd pair)))))
(define (size shape) (case shape [(circle r) r] [(named s n) (+ n (string-length s))]))
(let ([f (keep (named (int->string 100) 4) unit)])
  (show (size (fst (f (circle 1) (mkpair #t unit)))))
  (show (size (fst (f (named (int->string 10) 0) (mkpair #f unit))))))

; A closure in a frame holds another, which it lets escape.
(define (force f) (f))
(define (leak n) (let ([inner (adder n)] [outer (lambda (x) (inner (* x n)))]) (force (lambda () outer))))
(let ([f (leak 3)] [g (leak 5)]) (show (+ (f 1) (g 1))))
