; A count is a volatile update, not an atomic one, through the thread's own pointer.
; RUN: %opt -passes=cobra-early,cobra-late -cobra-linked-runtime %s \
; RUN:   | FileCheck %s --implicit-check-not=@cobra.count --implicit-check-not='store volatile'

; CHECK: @cobra.state = internal thread_local

; A function that cannot stop half-way needs no entry counter, and loses its promise of purity.
; CHECK: define i32 @leaf(i32 %value) {{(align|prefix|\{)}}
; CHECK: @llvm.threadlocal.address{{.*}}@cobra.state
; CHECK: [[OLD:%.*]] = load volatile i64, ptr [[COUNTER:%[^,]*]],
; CHECK-NEXT: [[NEW:%.*]] = add i64 [[OLD]], 1
; CHECK-NEXT: store volatile i64 [[NEW]], ptr [[COUNTER]], {{.*}}!nosanitize
define i32 @leaf(i32 %value) memory(none) {
  %next = add i32 %value, 1
  ret i32 %next
}
