let rec range from until = if from = until then [] else from :: range (from + 1) until
let rec map f = function [] -> [] | x :: rest -> let y = f x in y :: map f rest
let rec filter keep = function [] -> [] | x :: rest -> if keep x then x :: filter keep rest else filter keep rest
let rec fold f total = function [] -> total | x :: rest -> fold f (f total x) rest
let rec run n xs total =
  if n = 0 then total
  else
    let shifted = map (fun x -> x + n) xs in
    let squares = map (fun x -> x * x) (filter (fun x -> x mod 3 > 0) shifted) in
    run (n - 1) xs (fold (fun a b -> a + b) total squares mod 1000003)

let () = print_endline (string_of_int (run 20000 (range 0 1000) 0))
