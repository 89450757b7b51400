/* A place in a profile that survives any change of query or view: one frame of one stack. */
#pragma once

#include "model/query/trees/tree.h"

typedef struct {
    uint32_t frame;     /* NONE if nothing is selected */
    uint32_t stack;     /* NONE if it is gone, and any with that function will do */
    uint32_t root;      /* the made-up location that the stack was split under, or NONE */
    uint32_t repeat;    /* how many times the stack has the same address nearer its leaf */
    uint32_t top_frame; /* under a list of functions, the one whose callers led here; else NONE */
    Direction direction;
    bool is_routed;      /* it was picked in a tree of that direction, so the way there matters */
    bool starts_at_leaf; /* in a tree of callers, that way starts where the samples were taken */
} Selection;

#define NO_SELECTION ((Selection){.frame = NONE})

/* Nothing, if the frame was not found because of a cancel. */
Selection selection_at(const Result *result, PathFrame at);
Selection selection_of_node(Tree *tree, NodeId node);

/* The key that stands for a frame now, whatever the setting of inlines was. NONE if it is on no path. */
Key result_key_for(const Result *result, uint32_t frame);

/* The selected frame if its stack still has it, else the heaviest way to the same function. False if that is gone. */
bool selection_find(const Selection *selection, const Result *result, PathFrame *found);
/* Under a list of functions, where the way to the selected frame starts on its path. */
PathFrame selection_top(const Selection *selection, const Result *result, PathFrame selected);

/* Opens the way to the selected function and returns its node, or NONE. */
NodeId selection_reveal(const Selection *selection, Tree *tree);

/* If the selected function is hidden now, its nearest caller that is not. */
Selection selection_nearest(const Selection *selection, const Result *result);
