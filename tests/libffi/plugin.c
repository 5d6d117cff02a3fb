/* A library whose constructor waits for a thread that uses the adapter. */
void UseOnASmallStack(void);

__attribute__((constructor)) static void Start(void) { UseOnASmallStack(); }
