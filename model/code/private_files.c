#include "model/code/private_files.h"

#include "base/file.h"
#include "base/text.h"

#include <ctype.h>
#include <sys/stat.h>

static bool looks_like_source(const char *path, const char *text)
{
    static const char suffixes[] = "c,h,i,cc,cp,cpp,cxx,c++,hh,hp,hpp,hxx,h++,ii,tcc,txx,tpp,ipp,inl,inc,def,cppm,ixx,"
                                   "cu,cuh,hip,cl,ispc,m,mm,s,sx,"
                                   "asm,y,yy,l,ll,rl,re,gperf,rs,go,zig,d,nim,swift,v,cr,odin,f,for,f77,f90,f95,f03,"
                                   "f08,ada,adb,ads,pas,pp,cob,cbl,"
                                   "cpy,pli,ml,mli,hs,erl,ex,exs,jl,py,pyx,pxd,pxi,rb,pl,pm,php,lua,r,tcl,js,mjs,cjs,"
                                   "jsx,ts,mts,cts,tsx,tq,java,kt,"
                                   "scala,groovy,clj,cs,fs,dart,vala";
    const char *dot = strrchr(path_base(path), '.');
    if (!dot)
        return starts_with(text, "#!") || strstr(path, "/include/"); /* a script, or a header such as <vector> */
    AUTO_FREE char *suffix = xstrdup(dot + 1);
    for (char *at = suffix; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return dot != path_base(path) && list_contains(suffixes, suffix);
}

/* Whether everyone may enter the folders on the way to the file, after the first `start` bytes of its path. */
static bool is_open_from(const char *path, size_t start)
{
    for (const char *slash = path + start; (slash = strchr(slash + 1, '/'));) {
        AUTO_FREE char *folder = xstrndup(path, (size_t)(slash - path));
        struct stat status;
        if (stat(folder, &status) != 0 || !(status.st_mode & S_IXOTH))
            return false;
    }
    return true;
}

/* The length of the folder's real path if the file lies below it, else 0. That is so for "/" too. */
static size_t length_of_ancestor(const char *folder, const char *path)
{
    AUTO_FREE char *real = folder ? realpath(*folder ? folder : ".", NULL) : NULL;
    return real && starts_with(path, real) && path[strlen(real)] == '/' ? strlen(real) : 0;
}

static bool is_in_named_folder(const SearchOptions *search, const char *path)
{
    vec_foreach (map, &search->source_maps)
        if (length_of_ancestor(strchr(*map, '=') + 1, path))
            return true;
    return length_of_ancestor(search->symfs, path);
}

/* A project is no more private for lying in a closed home folder. Hidden files are no part of it. */
static bool is_open_below(const char *folder, const char *path)
{
    size_t length = length_of_ancestor(folder, path);
    return length && is_open_from(path, length) && !strstr(path + length, "/.");
}

/* Java's sources are looked for in the working directory. */
static bool is_open_in_project(const Profile *profile, const char *path)
{
    vec_foreach (run, &profile->runs) {
        AUTO_FREE char *folder = path_directory(run->path);
        if (is_open_below(folder, path))
            return true;
    }
    return ends_with(path, ".java") && is_open_below(".", path);
}

/* One wrong description of a file rules it out, so that an input cannot try guess after guess under many paths. */
static bool defines_its_functions(PrivateFiles *judge, uint32_t source, const struct stat *status, Buffer *bytes)
{
    const Profile *profile = judge->profile;
    if (source == NONE || dso_is_placeholder(&profile->dsos.items[profile->sources.items[source].dso]) ||
        map_get(&judge->guesses, status->st_ino, (uint32_t)status->st_dev) != NONE)
        return false;
    if (!judge->functions.of_source)
        judge->functions = source_functions_new(profile);
    SourceText text = {0};
    source_text_set(&text, buffer_string(bytes), bytes->count, NULL);
    size_t counts[DEFINITION_MISSED + 1] = {0};
    vec_foreach (frame, &judge->functions.of_source[source])
        counts[find_definition(profile, *frame, &text)]++;
    source_text_free(&text);
    if (counts[DEFINITION_MISSED] > counts[DEFINITION_FOUND])
        map_set(&judge->guesses, status->st_ino, (uint32_t)status->st_dev, source);
    return counts[DEFINITION_FOUND] && counts[DEFINITION_FOUND] >= counts[DEFINITION_MISSED];
}

SourceSharing judge_sharing(PrivateFiles *judge, uint32_t source, const char *real_path, Buffer *bytes)
{
    struct stat status;
    if (!real_path || stat(real_path, &status) != 0)
        return SHARING_REFUSED;
    const Source *known = source == NONE ? NULL : &judge->profile->sources.items[source];
    if (known && known->has_checksum) {
        Md5 checksum = md5_of(bytes->items, bytes->count, NULL);
        if (memcmp(&checksum, &known->checksum, sizeof checksum) == 0)
            return SHARING_TIED;
    }
    bool is_source = looks_like_source(real_path, buffer_string(bytes)), is_readable = status.st_mode & S_IROTH;
    if ((is_source || is_readable) && defines_its_functions(judge, source, &status, bytes))
        return SHARING_TIED;
    if (!is_source)
        return SHARING_REFUSED;
    if (is_in_named_folder(judge->search, real_path) ||
        (is_readable && (is_open_from(real_path, 0) || is_open_in_project(judge->profile, real_path))))
        return SHARING_ALLOWED;
    return is_readable ? SHARING_WITH_NEIGHBOUR : SHARING_REFUSED;
}

void private_files_free(PrivateFiles *judge)
{
    source_functions_free(&judge->functions);
    map_free(&judge->guesses);
}
