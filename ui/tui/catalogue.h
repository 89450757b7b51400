/* All that can be done from here, and what cannot with the reason: the rows of the palette and of the help. */
#pragma once

#include "ui/tui/menus.h"

typedef enum {
    OFFER_ACTION,
    OFFER_SETTING, /* its line sets an option */
    OFFER_OPTION,  /* its line still lacks the value */
} OfferKind;

typedef struct {
    OfferKind kind;
    Action action;    /* that it is, or whose menu it is in; else ACTION_NONE */
    const char *line; /* as it would be typed in the palette */
    const char *name, *help, *words;
    const char *obstacle; /* why it cannot be used here, or NULL */
    bool is_current;      /* of a menu's choices */
} Offer;

/* Its strings are its own, as a stream's profile may be replaced while it is shown. */
typedef struct {
    VEC(Offer) offers;
    Arena strings;
} Catalogue;

void catalogue_add(Catalogue *catalogue, Offer offer);
void catalogue_add_action(Catalogue *catalogue, const App *app, Action action);
void catalogue_add_menu(Catalogue *catalogue, App *app, Action action);
/* Those of the recording, and the well-known ones that it lacks. */
void catalogue_add_events(Catalogue *catalogue, App *app);
void catalogue_add_all(Catalogue *catalogue, App *app);
void catalogue_free(Catalogue *catalogue);
