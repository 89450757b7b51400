#include "symbols/provenance.h"

#include "base/file.h"
#include "base/text.h"

static const FileVerdict found = {DSO_FOUND, NULL},
                         unproven = {DSO_UNVERIFIED, "is used, but no build id proves it the same"};
static const char written_later[] = "was written to after the recording, which has no build id for it",
                  other_inode[] = "is not the file that ran (it has another inode), and no build id was recorded";

/* Whoever gives --symfs vouches for the files in it. */
static FileVerdict refuse(const DsoDescription *dso, const char *reason)
{
    return (FileVerdict){dso->target->search->symfs ? DSO_UNVERIFIED : DSO_MISMATCHED, reason};
}

static bool is_during(const RecordingFacts *recording, WallTime time)
{
    return recording->began && time > recording->began && time <= recording->ended;
}

bool was_written_after(const RecordingFacts *recording, const ElfFile *file)
{
    const FileFacts *facts = &file->mapping->facts;
    return recording->ended && facts->volume != VOLUME_UNSTEADY &&
           MIN(facts->written, facts->changed) > recording->ended;
}

FileVerdict provenance_of_inode(const DsoDescription *dso, const ElfFile *file)
{
    const RecordingFacts *recording = dso->origin.recording;
    const FileFacts *facts = &file->mapping->facts;
    if (!dso->build_id.size && was_written_after(recording, file))
        return refuse(dso, written_later);
    /* One that was made during the recording was most likely made before it ran. */
    bool is_older = dso->origin.predates_recording || (facts->born && facts->born <= recording->began);
    if (facts->volume != VOLUME_UNSTEADY && is_older && is_during(recording, facts->written))
        return (FileVerdict){DSO_UNVERIFIED,
                             "was overwritten during the recording, so what ran just before may have wrong names"};
    return found;
}

/* A rename shows in the times of both the file and its folder. perf's cache, which links to the file, in only one. */
static bool came_during(const RecordingFacts *recording, const ElfFile *file, FileLikeness likeness)
{
    const FileFacts *facts = &file->mapping->facts;
    AUTO_FREE char *folder = path_directory(file->path);
    struct stat status;
    return likeness == LIKENESS_OTHER_INODE &&
           (is_during(recording, facts->born) || (is_during(recording, facts->changed) && stat(folder, &status) == 0 &&
                                                  is_during(recording, wall_time_of(status.st_mtim))));
}

/* The id proves nothing if perf read it from this file, and this is not the file that ran. */
static FileVerdict judge_with_id(const DsoDescription *dso, const ElfFile *file, FileLikeness likeness)
{
    const RecordingFacts *recording = dso->origin.recording;
    WallTime born = file->mapping->facts.born;
    if (dso->target->search->symfs || recording->host == HOST_OTHER || likeness == LIKENESS_UNKNOWN)
        return found;
    if (came_during(recording, file, likeness))
        return refuse(dso, "replaced the file that ran, and perf recorded only the new one's build id");
    if (dso->origin.outlived_its_mapper && born && born <= recording->ended)
        return refuse(dso, "is not the file that ran, which was replaced or in a container, and perf recorded the "
                           "wrong one's build id");
    return found;
}

static FileVerdict judge_without_id(const DsoDescription *dso, const ElfFile *file, FileLikeness likeness)
{
    const RecordingFacts *recording = dso->origin.recording;
    bool is_here = likeness == LIKENESS_OTHER_INODE ? recording->host != HOST_OTHER
                                                    : recording->host == HOST_THIS && recording->is_this_kernel;
    bool is_vouched_for = dso->target->search->symfs;
    if (!is_vouched_for && is_here && likeness != LIKENESS_UNKNOWN)
        return refuse(dso, other_inode);
    bool has_mark = ends_with(dso->path, " (deleted)");
    if (is_vouched_for)
        return has_mark ? unproven : found;
    if (was_written_after(recording, file))
        return refuse(dso, written_later);
    if (recording->host == HOST_OTHER)
        return refuse(dso, "is this machine's, but the recording is another's and has no build id for it");
    if (recording->host == HOST_UNKNOWN && likeness != LIKENESS_UNKNOWN)
        return refuse(dso, other_inode);
    return has_mark || dso->origin.key.inode ? unproven : found;
}

FileVerdict provenance_of_conflict(const DsoDescription *dso)
{
    switch (dso->origin.conflict) {
    case CONFLICT_POSSIBLE:
        return (FileVerdict){DSO_UNVERIFIED,
                             "is used for several files that had this path, but no build id proves them the same"};
    case CONFLICT_ID_OF_OTHER:
        return refuse(dso, "is one of several files that had this path, and the only one whose build id was recorded");
    case CONFLICT_AMBIGUOUS:
        return (FileVerdict){DSO_MISMATCHED, "had several builds, and nothing tells which process ran which"};
    case CONFLICT_OVERWRITTEN:
        return (FileVerdict){DSO_MISMATCHED, "ran, and was then overwritten during the recording"};
    default:
        return found;
    }
}

FileVerdict provenance_of_path(const DsoDescription *dso, const ElfFile *file)
{
    FileLikeness likeness = elf_file_likeness(file, &dso->origin.key);
    if (likeness_is_enough(likeness))
        return provenance_of_inode(dso, file);
    return dso->build_id.size ? judge_with_id(dso, file, likeness) : judge_without_id(dso, file, likeness);
}
