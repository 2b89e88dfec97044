struct point { int x; } point;

void wrong(int n)
{
    break; // error: not inside a loop
    case 1: n++; // error: not inside a `switch`
    if (point) // error: must be a number or a pointer
        continue; // error: not inside a loop
    else
        n++;
    switch (1.5) {} // error: must be an integer
    switch (n) {
    case 1 ... 3:
    case 2: // error: two cases for 2
    default:;
    default:; // error: already has a `default`
    case n:; // error: must be an integer constant
    }
    goto nowhere; // error: no label `nowhere`
    goto again;
again:;
again:; // error: defined twice
    goto past; // error: cannot jump
    int array[n];
past:
    else n++; // error: expected an expression
}
