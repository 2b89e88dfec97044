; An interpreter for expressions with variables and functions. It reads one from each line:
;
;   echo 'let twice = \f \x f (f x) in twice (\n n * n) 3 + 1' | isacc run calculator.scm

(data (List a) nil (cons a (List a)))
(data (Result a) (ok a) (failed String))

(define (then result next) (case result [(ok value) (next value)] [(failed why) (failed why)]))

; ---- Tokens ----

(data Token (digits Int) (word String) (mark String))

(define (digit? c) (and (>= c 48) (<= c 57)))
(define (letter? c) (and (>= c 97) (<= c 122)))

(define (tokens text at)
  (let ([skip (lambda (wanted? at)
                (if (and (< at (string-length text)) (wanted? (string-ref text at))) (skip wanted? (+ at 1)) at))]
        [value (lambda (at end total)
                 (if (= at end) total (value (+ at 1) end (+ (* total 10) (- (string-ref text at) 48)))))]
        [start (skip (lambda (c) (<= c 32)) at)]
        [after-digits (skip digit? start)]
        [after-letters (skip letter? start)])
    (if (= start (string-length text)) nil
    (if (> after-digits start) (cons (digits (value start after-digits 0)) (tokens text after-digits))
    (if (> after-letters start) (cons (word (substring text start after-letters)) (tokens text after-letters))
        (cons (mark (substring text start (+ start 1))) (tokens text (+ start 1))))))))

; ---- Parsing. Each function gives what it found, and the tokens after it. ----

(data Expression
  (constant Int)
  (variable String)
  (operation String Expression Expression)
  (function String Expression)
  (application Expression Expression)
  (choice Expression Expression Expression))

(define (found expression rest) (ok (mkpair expression rest)))
(define (after result next) (then result (lambda (pair) (next (fst pair) (snd pair)))))

(define (expect wanted input next)
  (let ([missing (failed (string-append "expected " wanted))])
    (case input
      [(cons (word text) rest) (if (string=? text wanted) (next rest) missing)]
      [(cons (mark text) rest) (if (string=? text wanted) (next rest) missing)]
      [_ missing])))

; An expression and the word or mark that ends it.
(define (until ending input next)
  (after (expression input) (lambda (inner rest) (expect ending rest (lambda (rest) (next inner rest))))))

(define (expression input)
  (case input
    [(cons (word "let") (cons (word name) (cons (mark "=") rest)))
     (until "in" rest (lambda (value rest)
       (after (expression rest) (lambda (body rest) (found (application (function name body) value) rest)))))]
    [(cons (word "if") rest)
     (until "then" rest (lambda (test rest)
       (until "else" rest (lambda (yes rest)
         (after (expression rest) (lambda (no rest) (found (choice test yes no) rest)))))))]
    [(cons (mark "\\") (cons (word name) rest))
     (after (expression rest) (lambda (body rest) (found (function name body) rest)))]
    [_ (operators 1 input)]))

(define (precedence operator) (case operator ["<" 1] ["+" 2] ["-" 2] ["*" 3] ["/" 3] [_ 0]))

(define (operators level input)
  (let ([more (lambda (left rest)
                (case rest
                  [(cons (mark operator) later)
                   (if (< (precedence operator) level)
                       (found left rest)
                       (after (operators (+ (precedence operator) 1) later)
                              (lambda (right rest) (more (operation operator left right) rest))))]
                  [_ (found left rest)]))])
    (after (after (atom input) arguments) more)))

(define (arguments callee input)
  (let ([apply (lambda () (after (atom input) (lambda (argument rest) (arguments (application callee argument) rest))))])
    (case input
      [(cons (word text) _) (case text ["in" (found callee input)] ["then" (found callee input)]
                                       ["else" (found callee input)] [_ (apply)])]
      [(cons (digits _) _) (apply)]
      [(cons (mark "(") _) (apply)]
      [_ (found callee input)])))

(define (atom input)
  (case input
    [(cons (digits n) rest) (found (constant n) rest)]
    [(cons (word name) rest) (found (variable name) rest)]
    [(cons (mark "(") rest) (until ")" rest found)]
    [_ (failed "expected a value")]))

; ---- Evaluation. A function of the little language is a closure of this one. ----

(data Value (number Int) (procedure (-> Value (Result Value))))

(define (lookup name scope)
  (case scope
    [nil (failed (string-append "unknown name " name))]
    [(cons (mkpair key value) rest) (if (string=? key name) (ok value) (lookup name rest))]))

(define (with-number expression scope next)
  (then (evaluate expression scope)
        (lambda (value) (case value [(number n) (next n)] [_ (failed "a function is no number")]))))

(define (operate operator a b)
  (case operator
    ["+" (ok (number (+ a b)))]
    ["-" (ok (number (- a b)))]
    ["*" (ok (number (* a b)))]
    ["/" (if (= b 0) (failed "division by zero") (ok (number (/ a b))))]
    [_ (ok (number (if (< a b) 1 0)))]))

(define (evaluate expression scope)
  (case expression
    [(constant n) (ok (number n))]
    [(variable name) (lookup name scope)]
    [(function name body) (ok (procedure (lambda (value) (evaluate body (cons (mkpair name value) scope)))))]
    [(choice test yes no) (with-number test scope (lambda (n) (evaluate (if (= n 0) no yes) scope)))]
    [(operation operator left right)
     (with-number left scope (lambda (a) (with-number right scope (lambda (b) (operate operator a b)))))]
    [(application callee argument)
     (then (evaluate callee scope)
           (lambda (value)
             (case value [(procedure run) (then (evaluate argument scope) run)] [_ (failed "a number is no function")])))]))

(define (answer line)
  (case (after (expression (tokens line 0))
               (lambda (tree rest) (case rest [nil (evaluate tree nil)] [_ (failed "expected the end of the line")])))
    [(ok (number n)) (int->string n)]
    [(ok _) "a function"]
    [(failed why) (string-append "error: " why)]))

(define (session)
  (case (read-line)
    ["" unit]
    [line (print (answer line)) (print "\n") (session)]))

(session)
