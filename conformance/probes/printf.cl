kernel void prints(int value) { printf("%d", value); }
