; A hot switch in a loop loses its range check, so that each handler can get a copy of it.
; RUN: %opt -passes=cobra-dispatch -cobra-disable=layout -pass-remarks=cobra -pass-remarks-missed=cobra %s 2>%t | FileCheck %s
; RUN: FileCheck %s --check-prefix=REMARK <%t
; RUN: %opt -passes=cobra-dispatch -cobra-disable=dispatch %s | FileCheck %s --check-prefix=OFF
; OFF-NOT: unreachable

declare i32 @fetch()

; Values below, between and above the cases all reach the old default.
; CHECK-LABEL: define void @interpreter
; CHECK: [[FROM_ZERO:%.*]] = sub i32 %op, -1
; CHECK: [[INDEX:%.*]] = call i32 @llvm.umin.i32(i32 [[FROM_ZERO]], i32 10)
; CHECK: switch i32 [[INDEX]], label %[[NEVER:[0-9]+]] [
; CHECK-NEXT: i32 0, label %a
; CHECK: i32 4, label %end
; CHECK: i32 9, label %b
; CHECK-NEXT: i32 10, label %end
; CHECK-NEXT: ]
; CHECK: [[NEVER]]:
; CHECK-NEXT: unreachable
; REMARK: dispatch: interpreter: threaded a switch of 9 cases
define void @interpreter() !prof !0 {
  br label %next
next:
  %op = call i32 @fetch()
  switch i32 %op, label %end [ i32 -1, label %a  i32 0, label %b  i32 1, label %a  i32 2, label %b
    i32 4, label %a  i32 5, label %b  i32 6, label %a  i32 7, label %b  i32 8, label %b ], !prof !1
a:
  br label %next
b:
  br label %next
end:
  ret void
}

; CHECK-LABEL: define void @sparse
; CHECK: switch i32 %op, label %end
; REMARK: dispatch: sparse: left a hot dispatch alone: its cases lie too far apart
define void @sparse() !prof !0 {
  br label %next
next:
  %op = call i32 @fetch()
  switch i32 %op, label %end [ i32 -1, label %a  i32 0, label %a  i32 1, label %a  i32 2, label %a
    i32 4, label %a  i32 5, label %a  i32 6, label %a  i32 7, label %a  i32 9999, label %a ], !prof !1
a:
  br label %next
end:
  ret void
}

; The cases span the whole type, so no index is left for the default.
; CHECK-LABEL: define void @narrow
; CHECK: switch i9 %op, label %end
; REMARK: dispatch: narrow: left a hot dispatch alone: its cases lie too far apart
define void @narrow() !prof !0 {
  br label %next
next:
  %wide = call i32 @fetch()
  %op = trunc i32 %wide to i9
  switch i9 %op, label %end [ i9 -256, label %a  i9 0, label %a  i9 1, label %a  i9 2, label %a
    i9 4, label %a  i9 5, label %a  i9 6, label %a  i9 7, label %a  i9 255, label %a ], !prof !1
a:
  br label %next
end:
  ret void
}

; CHECK-LABEL: define void @skewed
; CHECK: switch i32 %op, label %end
; REMARK: dispatch: skewed: left a hot dispatch alone: one case takes most of its executions
define void @skewed() !prof !0 {
  br label %next
next:
  %op = call i32 @fetch()
  switch i32 %op, label %end [ i32 -1, label %a  i32 0, label %a  i32 1, label %a  i32 2, label %a
    i32 4, label %a  i32 5, label %a  i32 6, label %a  i32 7, label %a  i32 8, label %a ], !prof !2
a:
  br label %next
end:
  ret void
}

; CHECK-LABEL: define void @heavy
; CHECK: switch i32 %op, label %end
; REMARK: dispatch: heavy: left a hot dispatch alone: its handlers do too much work
define void @heavy() !prof !0 {
  br label %next
next:
  %op = call i32 @fetch()
  switch i32 %op, label %end [ i32 -1, label %a  i32 0, label %a  i32 1, label %a  i32 2, label %a
    i32 4, label %a  i32 5, label %a  i32 6, label %a  i32 7, label %a  i32 8, label %a ], !prof !1
a:
  %more = call i32 @fetch()
  %is_done = icmp eq i32 %more, 0
  br i1 %is_done, label %next, label %a, !prof !3
end:
  ret void
}

!0 = !{!"function_entry_count", i64 1000}
!1 = !{!"branch_weights", i32 1, i32 9, i32 9, i32 9, i32 9, i32 9, i32 9, i32 9, i32 9, i32 9}
!2 = !{!"branch_weights", i32 1, i32 999, i32 9, i32 9, i32 9, i32 9, i32 9, i32 9, i32 9, i32 9}
!3 = !{!"branch_weights", i32 1, i32 40}
