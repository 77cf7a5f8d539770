; Invokes that share a landing pad get one each, and the pad's values still reach their users.
; RUN: %opt -passes=cobra-early %s | FileCheck %s

declare void @may_throw(i32)
declare i32 @__gxx_personality_v0(...)

; CHECK: invoke void @may_throw(i32 1)
; CHECK-NEXT: unwind label %[[FIRST:.*]]
; CHECK: invoke void @may_throw(i32 2)
; CHECK-NEXT: unwind label %[[SECOND:.*]]
; CHECK: pad:
; CHECK-DAG: %stage = phi i32 [ 1, %[[FIRST]] ], [ 2, %[[SECOND]] ]
; CHECK-DAG: [[CAUGHT:%[^ ]*]] = phi { ptr, i32 }
; CHECK: call void @cobra.count
; CHECK-NEXT: resume { ptr, i32 } [[CAUGHT]]
define void @two_invokes() personality ptr @__gxx_personality_v0 {
entry:
  invoke void @may_throw(i32 1) to label %second unwind label %pad
second:
  invoke void @may_throw(i32 2) to label %done unwind label %pad
done:
  ret void
pad:
  %stage = phi i32 [ 1, %entry ], [ 2, %second ]
  %caught = landingpad { ptr, i32 } cleanup
  call void @may_throw(i32 %stage)
  resume { ptr, i32 } %caught
}
