/* Under MPI, a process counts in a subfolder that has this prefix and then its rank. */
#ifndef COBRA_PROFILE_FORMAT_RANK_LAYOUT_H
#define COBRA_PROFILE_FORMAT_RANK_LAYOUT_H

#define COBRA_RANK_PREFIX "rank-"
#define COBRA_RANK_DIGITS 9 /* at most */

#endif
