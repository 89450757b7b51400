/* Code in the padding between a file's segments, as the unwinder and the profile both know it. */
#pragma once

/* Added to the file offset of an address that lies outside every segment, and so has no ELF address. */
#define ADDRESS_IN_PADDING (1ULL << 62)
