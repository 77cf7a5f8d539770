; A hot caller and its callee come together, ahead of what never ran.
; RUN: %opt -passes=cobra-layout %s | FileCheck %s
; RUN: %opt -passes=cobra-layout -cobra-disable=layout %s | FileCheck %s --check-prefix=OFF

; CHECK: define void @call{{er|ee}}
; CHECK-NOT: define
; CHECK: define void @call{{er|ee}}
; CHECK: define void @seldom
; CHECK: define void @never

; OFF: define void @callee
; OFF: define void @never
; OFF: define void @seldom
; OFF: define void @caller

define void @callee() !prof !{!"function_entry_count", i64 9000} {
  ret void
}

define void @never() !prof !{!"function_entry_count", i64 0} {
  ret void
}

define void @seldom() !prof !{!"function_entry_count", i64 1} {
  ret void
}

define void @caller() !prof !{!"function_entry_count", i64 9000} {
  call void @callee()
  ret void
}
