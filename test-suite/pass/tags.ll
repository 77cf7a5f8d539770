; A function that a pointer may reach is tagged, unless other data must stand before it.
; RUN: %opt -passes=cobra-early,cobra-lower-probes -cobra-linked-runtime %s | FileCheck %s

@pointer = global ptr @pointed_to

; CHECK: define internal void @pointed_to() {{.*}}prefix [2 x i64]
define internal void @pointed_to() {
  ret void
}

; CHECK: define internal void @only_called() {
define internal void @only_called() {
  ret void
}

; The tag is padded, so that the code keeps its alignment.
; CHECK: define void @aligned() align 64 prefix [8 x i64]
define void @aligned() align 64 {
  call void @only_called()
  ret void
}

; CHECK: define void @has_prefix() prefix i32 7 {
define void @has_prefix() prefix i32 7 {
  ret void
}
