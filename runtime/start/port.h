/* The board's ports are words at fixed addresses. */
#define PORT(address) (*(volatile __ISACC_WORD_TYPE__ *)(address))

/* What a port reads when it has nothing more to give. */
#define PORT_EXHAUSTED ((__ISACC_WORD_TYPE__)-1)
