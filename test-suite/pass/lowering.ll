; A count is a volatile update, not an atomic one, through the thread's own pointer.
; RUN: %opt -passes=cobra-early,cobra-lower-probes -cobra-linked-runtime %s \
; RUN:   | FileCheck %s --implicit-check-not=@cobra.count --implicit-check-not='store volatile'

target triple = "x86_64-unknown-linux-gnu"

; A function that cannot stop half-way needs no entry counter, and loses its promise of purity.
; CHECK: define i32 @leaf(i32 %value) {{(align|prefix|\{)}}
; CHECK: asm sideeffect {{.*}}%fs:
; CHECK: [[OLD:%.*]] = load volatile i64, ptr [[COUNTER:%[^,]*]],
; CHECK-NEXT: [[NEW:%.*]] = add i64 [[OLD]], 1
; CHECK-NEXT: store volatile i64 [[NEW]], ptr [[COUNTER]], {{.*}}!nosanitize
define i32 @leaf(i32 %value) memory(none) {
  %next = add i32 %value, 1
  ret i32 %next
}

declare void @unknown()

; Only a call that may come back on another thread needs a new lookup.
; CHECK-LABEL: define void @caller
; CHECK: %fs:
; CHECK: store volatile
; CHECK: call void @unknown
; CHECK: %fs:
; CHECK: store volatile
; CHECK-LABEL: define void @leaf_caller
; CHECK: %fs:
; CHECK: store volatile
; CHECK: call i32 @leaf
; CHECK-NOT: %fs:
; CHECK: store volatile
define void @caller(ptr %cell) {
  call void @unknown()
  store i32 0, ptr %cell
  ret void
}

define void @leaf_caller(ptr %cell) {
  %value = call i32 @leaf(i32 0)
  store i32 %value, ptr %cell
  ret void
}

; Unoptimised too, a count is one instruction, which no signal handler can split.
; CHECK-LABEL: define void @unoptimised
; CHECK: asm sideeffect "addq
define void @unoptimised() noinline optnone {
  ret void
}
