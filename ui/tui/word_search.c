#include "ui/tui/word_search.h"

#include "base/text.h"

#include <ctype.h>
#include <strings.h>

static const char fillers[] = "a,an,and,are,by,can,do,does,for,how,i,in,is,it,its,me,my,of,on,or,see,show,so,that,the,"
                              "this,to,too,what,where,which,who,why";
static const char endings[] = "s,es,ed,d,ing,er,y,ly,ness";

typedef enum { ABSENT, AS_A_START, AS_A_WORD } Presence;

/* "lea" and "leaking" both find "leak", but "hang" does not find "change". */
static Presence presence_in(const char *text, const char *word)
{
    enum { SHORTEST_STEM = 4 };
    Presence presence = ABSENT;
    for (const char *at = text; at && *at; at++) {
        if (at > text && isalnum((unsigned char)at[-1]))
            continue;
        size_t length = 0;
        while (word[length] && tolower((unsigned char)at[length]) == word[length])
            length++;
        if (!isalnum((unsigned char)at[length]) &&
            (!word[length] || (length >= SHORTEST_STEM && list_contains(endings, word + length))))
            return AS_A_WORD;
        presence = word[length] ? presence : AS_A_START;
    }
    return presence;
}

/* "slow" asks for what answers it, before it asks for "slowest". */
static int closeness_of(const Offer *offer, const char *word)
{
    const Presence in_name = presence_in(offer->line, word), in_words = presence_in(offer->words, word);
    const bool starts_name = strncasecmp(offer->line, word, strlen(word)) == 0;
    return in_name == AS_A_WORD    ? 5 + starts_name
           : in_words == AS_A_WORD ? 4
           : starts_name           ? 3
           : in_name || in_words   ? 2
                                   : presence_in(offer->help, word) != ABSENT;
}

static WordMatch match(const Offer *offer, const char *typed, bool skips_fillers)
{
    WordMatch match = {0};
    AUTO_FREE char *copy = xstrdup(typed);
    for (char *at = copy; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    for (char *rest = copy, *word; (word = strsep(&rest, " ?"));) {
        if (!*word || (skips_fillers && list_contains(fillers, word)))
            continue;
        int closeness = closeness_of(offer, word);
        match.closeness += closeness;
        match.found += closeness > 0;
        match.missed += !closeness;
    }
    return match;
}

WordMatch match_words(const Offer *offer, const char *typed)
{
    WordMatch of_telling = match(offer, typed, true);
    return of_telling.found || of_telling.missed ? of_telling : match(offer, typed, false);
}
