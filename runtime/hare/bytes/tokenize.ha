export type tokenizer = struct {
	rest: []u8,
	delim: []u8,
	backwards: bool,
	finished: bool,
};

// Splits at each byte that is among delim. An empty input has no tokens.
export fn tokenize(in: []u8, delim: u8...) tokenizer = {
	assert(len(delim) > 0, "a tokenizer needs a delimiter");
	return tokenizer { rest = in, delim = delim, backwards = false, finished = len(in) == 0 };
};

// Like [[tokenize]], from the end.
export fn rtokenize(in: []u8, delim: u8...) tokenizer = {
	let tokens = tokenize(in, delim...);
	tokens.backwards = true;
	return tokens;
};

export fn peek_token(s: *tokenizer) ([]u8 | done) = {
	if (s.finished) return done;
	const whole = len(s.rest);
	let length = 0z;
	for (length < whole && !contains(s.delim, s.rest[if (s.backwards) whole - 1 - length else length])) length += 1;
	return if (s.backwards) s.rest[whole - length..] else s.rest[..length];
};

export fn next_token(s: *tokenizer) ([]u8 | done) = {
	if (s.finished) return done;
	const token = peek_token(s) as []u8;
	s.finished = len(token) == len(s.rest);
	const taken = if (s.finished) len(token) else len(token) + 1;
	s.rest = if (s.backwards) s.rest[..len(s.rest) - taken] else s.rest[taken..];
	return token;
};

export fn remaining_tokens(s: *tokenizer) []u8 = s.rest;

fn collect(tokens: tokenizer, n: size) ([][]u8 | nomem) = {
	let pieces: [][]u8 = [];
	for (!tokens.finished && len(pieces) < n) {
		const piece = if (len(pieces) + 1 < n) next_token(&tokens) as []u8 else tokens.rest;
		if (insert(pieces[if (tokens.backwards) 0z else len(pieces)], piece) is nomem) {
			free(pieces);
			return nomem;
		};
	};
	return pieces;
};

// Returns at most n tokens, of which the last is all the rest. The caller frees the list.
export fn splitn(in: []u8, delim: []u8, n: size) ([][]u8 | nomem) = collect(tokenize(in, delim...), n);

// Like [[splitn]], but the first token is all the rest.
export fn rsplitn(in: []u8, delim: []u8, n: size) ([][]u8 | nomem) = collect(rtokenize(in, delim...), n);

// Returns all the tokens. The caller frees the list.
export fn split(in: []u8, delim: []u8) ([][]u8 | nomem) = splitn(in, delim, ~0z);
