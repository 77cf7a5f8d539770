; Loops are unrolled, or kept rolled, by how many trips they make.
; RUN: %opt -passes=cobra-unroll -cobra-disable=layout %s | FileCheck %s
; RUN: %opt -passes=cobra-unroll -cobra-disable=trips %s | FileCheck %s --check-prefix=OFF
; OFF-NOT: %byte.1
; OFF-NOT: runtime.disable

; Every copy keeps its exit, so nothing is read past the end.
; CHECK-LABEL: define ptr @long_search
; CHECK-COUNT-4: br i1 %found
define ptr @long_search(ptr %text) !prof !0 {
entry:
  br label %loop
loop:
  %at = phi ptr [ %text, %entry ], [ %next, %loop ]
  %byte = load i8, ptr %at
  %next = getelementptr i8, ptr %at, i64 1
  %found = icmp eq i8 %byte, 0
  br i1 %found, label %end, label %loop, !prof !1
end:
  ret ptr %at
}

; CHECK-LABEL: define void @short_search
; CHECK-NOT: %byte.1
define void @short_search(ptr %text) !prof !0 {
entry:
  br label %loop
loop:
  %at = phi ptr [ %text, %entry ], [ %next, %loop ]
  %byte = load i8, ptr %at
  %next = getelementptr i8, ptr %at, i64 1
  %found = icmp eq i8 %byte, 0
  br i1 %found, label %end, label %loop, !prof !2
end:
  ret void
}

; CHECK-LABEL: define void @pragma
; CHECK-NOT: %byte.1
define void @pragma(ptr %text) !prof !0 {
entry:
  br label %loop
loop:
  %at = phi ptr [ %text, %entry ], [ %next, %loop ]
  %byte = load i8, ptr %at
  %next = getelementptr i8, ptr %at, i64 1
  %found = icmp eq i8 %byte, 0
  br i1 %found, label %end, label %loop, !prof !1, !llvm.loop !3
end:
  ret void
}

; CHECK-LABEL: define void @short_count
; CHECK: br i1 %done, {{.*}} !llvm.loop [[ROLLED:![0-9]+]]
; CHECK: [[ROLLED]] = distinct !{[[ROLLED]], [[HINT:![0-9]+]]}
; CHECK: [[HINT]] = !{!"llvm.loop.unroll.runtime.disable"
define void @short_count(i64 %count) !prof !0 {
entry:
  br label %loop
loop:
  %at = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %at, 1
  %done = icmp eq i64 %next, %count
  br i1 %done, label %end, label %loop, !prof !2
end:
  ret void
}

!0 = !{!"function_entry_count", i64 1000}
!1 = !{!"branch_weights", i32 1, i32 99}
!2 = !{!"branch_weights", i32 1, i32 5}
!3 = distinct !{!3, !{!"llvm.loop.unroll.disable"}}
