/* The pages of a matrix that the rank's own threads work on. */
#ifndef SHAKEDOWN_BACKEND_PAGES_H
#define SHAKEDOWN_BACKEND_PAGES_H

#include "backend.h"
#include "record/pages.h"

/* Local. Finds the NUMA nodes and page sizes of the matrix that `device` has generated. They are
 * unknown if the matrix is on a GPU, or is too small for its pages to matter. */
struct page_record matrix_pages(const struct backend *backend, const struct device *device,
                                struct view a);

#endif
