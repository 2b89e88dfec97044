; A small text adventure: light the lamp before the ship reaches the rocks.
;
;   isacc run lighthouse.scm

(data (List a) nil (cons a (List a)))
(data Room beach shed hall gallery)
(data Where (lying Room) carried)
(data Game (game Room (List (Pair String Where)) Int))  ; where you are, where things are, and the moves left
(data Outcome (going Game) (over String))

(define (say text) (print text) (print "\n"))

(define (describe room)
  (case room
    [beach "You are on a dark beach. A lighthouse stands to the north, and a shed to the east."]
    [shed "The shed smells of tar. The beach is to the west."]
    [hall "You are at the foot of a stair that winds up. The door is to the south."]
    [gallery "The great lamp is cold. Out at sea, a ship is coming closer. The stair leads down."]))

(define (number room) (case room [beach 0] [shed 1] [hall 2] [gallery 3]))

(define (same-place? a b)
  (case (mkpair a b)
    [(mkpair carried carried) #t]
    [(mkpair (lying x) (lying y)) (= (number x) (number y))]
    [_ #f]))

(define (names-at place things)
  (case things
    [nil nil]
    [(cons (mkpair name where) rest) (if (same-place? where place) (cons name (names-at place rest)) (names-at place rest))]))

(define (member? name names) (case names [nil #f] [(cons first rest) (or (string=? first name) (member? name rest))]))

(define (list-names heading names)
  (let ([more (lambda (names) (case names [nil (say ".")] [(cons name rest) (print ", ") (print name) (more rest)]))])
    (case names [nil unit] [(cons name rest) (print heading) (print name) (more rest)])))

(define (move name place things)
  (case things
    [nil nil]
    [(cons thing rest) (cons (if (string=? (fst thing) name) (mkpair name place) thing) (move name place rest))]))

(define (look state)
  (case state [(game room things _) (say (describe room)) (list-names "Here: " (names-at (lying room) things))]))

; The first word of a line, and the second.
(define (words line)
  (let ([blank? (lambda (at) (or (>= at (string-length line)) (<= (string-ref line at) 32)))]
        [skip (lambda (blanks at)
                (if (and (< at (string-length line)) (if blanks (blank? at) (not (blank? at)))) (skip blanks (+ at 1)) at))]
        [word (lambda (at) (substring line (skip #t at) (skip #f (skip #t at))))])
    (mkpair (word 0) (word (skip #f (skip #t 0))))))

(define (act state verb noun)
  (case state
    [(game room things left)
     (let ([has? (lambda (name) (member? name (names-at carried things)))]
           [answer (lambda (text) (say text) (going state))]
           [enter (lambda (room) (let ([next (game room things (- left 1))]) (look next) (going next)))]
           [put (lambda (from to)
                  (if (member? noun (names-at from things))
                      (begin (say "Done.") (going (game room (move noun to things) (- left 1))))
                      (answer "There is no such thing to hand.")))])
       (case (mkpair verb room)
         [(mkpair "north" beach) (if (has? "key") (enter hall) (answer "The door is locked."))]
         [(mkpair "east" beach) (enter shed)]
         [(mkpair "west" shed) (enter beach)]
         [(mkpair "south" hall) (enter beach)]
         [(mkpair "up" hall) (enter gallery)]
         [(mkpair "down" gallery) (enter hall)]
         [(mkpair "take" _) (put (lying room) carried)]
         [(mkpair "drop" _) (put carried (lying room))]
         [(mkpair "look" _) (look state) (list-names "You have: " (names-at carried things)) (going state)]
         [(mkpair "light" gallery)
          (if (and (has? "oil") (has? "matches"))
              (over "The beam sweeps the bay, and the ship turns away from the rocks. You win!")
              (answer "You need something to burn, and something to light it with."))]
         [(mkpair "quit" _) (over "You leave the ship to its luck.")]
         [_ (answer "Not here. Try north, east, south, west, up, down, take, drop, look, light or quit.")]))]))

(define (play outcome)
  (case outcome
    [(over ending) (say ending)]
    [(going (game _ _ 0)) (say "There is a long, splintering crash from the bay. Too late.")]
    [(going state)
     (print "> ")
     (case (read-line)
       ["" (say "")]
       [line (let ([command (words line)]) (play (act state (fst command) (snd command))))])]))

(let ([things (cons (mkpair "key" (lying shed)) (cons (mkpair "oil" (lying shed)) (cons (mkpair "matches" (lying hall)) nil)))]
      [start (game beach things 14)])
  (look start)
  (play (going start)))
