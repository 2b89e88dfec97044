let rec safe (queen : int) distance = function
  | [] -> true
  | other :: rest ->
    queen <> other && queen <> other + distance && queen <> other - distance && safe queen (distance + 1) rest
let rec extend queen placed found =
  if queen = 0 then found else extend (queen - 1) placed (if safe queen 1 placed then (queen :: placed) :: found else found)
let rec extend_all size boards found =
  match boards with [] -> found | placed :: rest -> extend_all size rest (extend size placed found)
let rec solve size rows = if rows = 0 then [[]] else extend_all size (solve size (rows - 1)) []
let rec length xs n = match xs with [] -> n | _ :: rest -> length rest (n + 1)

let () = print_endline (string_of_int (length (solve 12 12) 0))
