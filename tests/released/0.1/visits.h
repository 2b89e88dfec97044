int visit(void);
