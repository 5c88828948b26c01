/* The functions of HIP that we call. conda-forge's runtime comes without headers. */
#include <stddef.h>

int hipInit(unsigned flags);
int hipStreamCreate(void **stream);
int hipStreamSynchronize(void *stream);
int hipModuleLoad(void **module, const char *path);
int hipModuleLoadData(void **module, const void *image);
int hipModuleUnload(void *module);
int hipModuleGetFunction(void **function, void *module, const char *name);
int hipModuleLaunchKernel(void *function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z, unsigned group_x,
                          unsigned group_y, unsigned group_z, unsigned dynamic_lds, void *stream, void **values,
                          void **extra);
int hipModuleLaunchCooperativeKernel(void *function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,
                                     unsigned group_x, unsigned group_y, unsigned group_z, unsigned dynamic_lds,
                                     void *stream, void **values);
int hipExtModuleLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned group_x,
                             unsigned group_y, unsigned group_z, size_t dynamic_lds, void *stream, void **values,
                             void **extra, void *start_event, void *stop_event, unsigned flags);
