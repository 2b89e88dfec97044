type color = Red | Black
type tree = Leaf | Node of color * tree * int * int * tree

let balance color left key value right =
  match color, left, right with
  | Black, Node (Red, Node (Red, a, xk, xv, b), yk, yv, c), d
  | Black, Node (Red, a, xk, xv, Node (Red, b, yk, yv, c)), d ->
    Node (Red, Node (Black, a, xk, xv, b), yk, yv, Node (Black, c, key, value, d))
  | Black, a, Node (Red, Node (Red, b, yk, yv, c), zk, zv, d)
  | Black, a, Node (Red, b, yk, yv, Node (Red, c, zk, zv, d)) ->
    Node (Red, Node (Black, a, key, value, b), yk, yv, Node (Black, c, zk, zv, d))
  | _ -> Node (color, left, key, value, right)

let rec add tree (key : int) value =
  match tree with
  | Leaf -> Node (Red, Leaf, key, value, Leaf)
  | Node (color, left, k, v, right) ->
    if key < k then balance color (add left key value) k v right
    else if key > k then balance color left k v (add right key value)
    else Node (color, left, key, value, right)

let insert tree key value =
  match add tree key value with Leaf -> Leaf | Node (_, left, k, v, right) -> Node (Black, left, k, v, right)
let rec fill tree n = if n = 0 then tree else fill (insert tree (n * 7919 mod 200003) n) (n - 1)
let rec sum tree total = match tree with Leaf -> total | Node (_, left, _, v, right) -> sum right (v + sum left total)

let () = print_endline (string_of_int (sum (fill Leaf 1500000) 0))
