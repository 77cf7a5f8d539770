; Only a loop that is sure to end soon may leave its counting to the exit.
; RUN: %opt -passes=cobra-early,cobra-lower-probes -cobra-linked-runtime %s | FileCheck %s

declare void @work()

; CHECK-LABEL: define void @counted
; CHECK: {{^}}loop:
; CHECK-NOT: store volatile
; CHECK: {{^}}exit:
; CHECK: store volatile
define void @counted(ptr %array, i32 %trips) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %place = getelementptr i32, ptr %array, i32 %i
  store i32 %i, ptr %place
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %trips
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: define void @with_a_call
; CHECK: store volatile
; CHECK-NEXT: br label %loop
; CHECK: store volatile
; CHECK-NEXT: br label %loop
define void @with_a_call(i32 %trips) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @work()
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %trips
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: define void @as_good_as_endless
; CHECK: store volatile
; CHECK-NEXT: br label %loop
; CHECK: store volatile
; CHECK-NEXT: br label %loop
define void @as_good_as_endless(ptr %cell) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i64 %i, ptr %cell
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, -1
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
