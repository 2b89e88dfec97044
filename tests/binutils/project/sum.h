#define LAST 10
