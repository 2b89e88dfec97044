let adder n = fun x -> x + n
let scaler n = fun x -> x * n mod 1000003
let compose f g = fun x -> f (g x)
let rec pipeline depth n =
  if depth = 0 then adder n
  else compose (if (n + depth) mod 3 = 0 then scaler depth else adder depth) (pipeline (depth - 1) n)
let rec run n total = if n = 0 then total else run (n - 1) ((pipeline 8 n) total mod 1000003)
let rec fib n return = if n < 2 then return n else fib (n - 1) (fun a -> fib (n - 2) (fun b -> return (a + b)))

let () = print_endline (string_of_int (run 3000000 1 + fib 35 (fun x -> x)))
