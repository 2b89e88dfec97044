let rec fib n = if n < 2 then n else fib (n - 1) + fib (n - 2)
let rec tak x y z = if y < x then tak (tak (x - 1) y z) (tak (y - 1) z x) (tak (z - 1) x y) else z
let rec ack m n = if m = 0 then n + 1 else ack (m - 1) (if n = 0 then 1 else ack m (n - 1))

let () = print_endline (string_of_int (fib 39 + tak 30 20 10 + ack 3 10))
