; Counts the words of its input in an AVL tree, and prints them in order:
;
;   isacc run words.scm < README.md
;
; The tree has one owner, so each insertion changes it in place. `--heap-stats` shows that.

(data Order less same greater)
(data (Tree key value) empty (node Int (Tree key value) key value (Tree key value)))

(define (height tree) (case tree [empty 0] [(node h _ _ _ _) h]))

(define (branch left key value right)
  (node (+ 1 (if (> (height left) (height right)) (height left) (height right))) left key value right))

(define (rotate-right tree)
  (case tree [(node _ (node _ a x u b) y v c) (branch a x u (branch b y v c))] [_ tree]))

(define (rotate-left tree)
  (case tree [(node _ a x u (node _ b y v c)) (branch (branch a x u b) y v c)] [_ tree]))

(define (lean tree) (case tree [empty 0] [(node _ left _ _ right) (- (height left) (height right))]))

(define (balance left key value right)
  (case (- (height left) (height right))
    [2 (rotate-right (branch (if (< (lean left) 0) (rotate-left left) left) key value right))]
    [-2 (rotate-left (branch left key value (if (> (lean right) 0) (rotate-right right) right)))]
    [_ (branch left key value right)]))

; Gives the key the value `first`, or applies `change` to the one that it has.
(define (update compare tree key first change)
  (case tree
    [empty (branch empty key first empty)]
    [(node h left here value right)
     (case (compare key here)
       [less (balance (update compare left key first change) here value right)]
       [same (node h left here (change value) right)]
       [greater (balance left here value (update compare right key first change))])]))

(define (for-each visit tree)
  (case tree
    [empty unit]
    [(node _ left key value right) (for-each visit left) (visit key value) (for-each visit right)]))

(define (byte text at) (if (< at (string-length text)) (string-ref text at) -1))

(define (alphabetically a b)
  (let ([from (lambda (at)
                (if (< (byte a at) (byte b at)) less
                (if (> (byte a at) (byte b at)) greater
                (if (< (byte a at) 0) same (from (+ at 1))))))])
    (from 0)))

(define (letter? c) (or (and (>= c 65) (<= c 90)) (and (>= c 97) (<= c 122)) (> c 127)))

(define (count-line counts line start at)
  (if (letter? (byte line at))
      (count-line counts line start (+ at 1))
      (let ([counts (if (= start at) counts (update alphabetically counts (substring line start at) 1 (lambda (n) (+ n 1))))])
        (if (< at (string-length line)) (count-line counts line (+ at 1) (+ at 1)) counts))))

(define (count-all counts)
  (case (read-line) ["" counts] [line (count-all (count-line counts line 0 0))]))

(let ([counts (count-all empty)])
  (for-each (lambda (word n) (print (int->string n)) (print "\t") (print word) (print "\n")) counts)
  (print (string-append "height " (int->string (height counts))))
  (print "\n"))
