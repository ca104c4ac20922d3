/* Lines that start with #, and yet may be rows. */
#ifndef SR_DATA_FORMATS_TEXT_COMMENTS_H
#define SR_DATA_FORMATS_TEXT_COMMENTS_H

#include "data/formats/text/dialect.h"

typedef enum {
    SR_REMARK,
    SR_ROW_SHAPED, /* it has a row's count of fields, or starts with a spreadsheet's error */
    SR_TAGGED_ROW, /* it would be a sound row if its first column took any word, as in #A7,3 */
    SR_SOUND_ROW,
} sr_comment_kind;

/* Of the comment that the cursor has just passed. */
sr_comment_kind sr_judge_comment(const sr_dialect *dialect, const sr_cursor *cursor);

#endif
