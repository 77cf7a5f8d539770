; A shared line is fetched for writing only where it will be written.
; RUN: %opt -passes=cobra-prefetch,verify -pass-remarks=cobra -pass-remarks-missed=cobra %s \
; RUN:   2>%t | sed '/[.]fetching:/,/^$/d' \
; RUN:   | FileCheck %s --implicit-check-not='call void'
; RUN: FileCheck %s --check-prefix=SAYS <%t
; RUN: %opt -passes=cobra-prefetch -cobra-disable=coherence %s \
; RUN:   | FileCheck %s --check-prefix=OFF --implicit-check-not=prefetchw
target triple = "x86_64-unknown-linux-gnu"

!90 = !{!{i32 1, double 0.0, double 40.0, double 0.0, double 9.0}} ; capacity
!91 = !{!{i32 2, double 0.0, double 40.0, double 0.0, double 9.0}} ; truly
!92 = !{!{i32 3, double 0.0, double 40.0, double 0.0, double 9.0}} ; falsely

; SAYS: coherence: update: fetches a shared line for writing
; CHECK-LABEL: @update(
; CHECK: call void asm sideeffect "prefetchw ($0)"
; CHECK-NEXT: %old = load
define void @update(ptr %p, ptr %own) {
  call void @llvm.var.annotation.p0.p0(ptr %p, ptr null, ptr null, i32 0, ptr null), !cobra.note !91
  %old = load atomic i64, ptr %p monotonic, align 8
  %swapped = cmpxchg ptr %p, i64 %old, i64 1 seq_cst seq_cst
  call void @llvm.var.annotation.p0.p0(ptr %own, ptr null, ptr null, i32 0, ptr null), !cobra.note !90
  %mine = load i64, ptr %own
  store i64 0, ptr %own
  ret void
}

; SAYS: coherence: spin: its line is mostly only read
define void @spin(ptr %lock) {
entry:
  br label %wait
wait:
  call void @llvm.var.annotation.p0.p0(ptr %lock, ptr null, ptr null, i32 0, ptr null), !cobra.note !91
  %held = load atomic i8, ptr %lock monotonic, align 1
  %is_held = icmp ne i8 %held, 0
  br i1 %is_held, label %wait, label %take, !prof !0
take:
  %before = atomicrmw xchg ptr %lock, i8 1 acquire
  ret void
}

; SAYS: prefetch: scatter: another thread would take the line back
; SAYS: prefetch: scatter: fetches for writing {{[0-9]+}} iterations ahead
; CHECK-LABEL: @scatter(
; CHECK-COUNT-2: call void @llvm.prefetch.p0(ptr %{{.*}}, i32 1,
define void @scatter(ptr %a, ptr %b, i64 %n) "target-features"="+prfchw" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %in_a = getelementptr ptr, ptr %a, i64 %i
  %p = load ptr, ptr %in_a
  call void @llvm.var.annotation.p0.p0(ptr %p, ptr null, ptr null, i32 0, ptr null), !cobra.note !91
  %v = load i8, ptr %p
  store i8 0, ptr %p
  %in_b = getelementptr ptr, ptr %b, i64 %i
  %q = load ptr, ptr %in_b
  call void @llvm.var.annotation.p0.p0(ptr %q, ptr null, ptr null, i32 0, ptr null), !cobra.note !92
  %w = load i8, ptr %q
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done, !prof !0
done:
  ret void
}

; SAYS: coherence: overrun: drops a prefetch that runs into another thread's data
; CHECK-LABEL: @overrun(
; CHECK: call void @llvm.prefetch.p0(ptr %private_ahead
; OFF: call void @llvm.prefetch.p0(ptr %ahead
define void @overrun(ptr %part, ptr %private, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %later = add i64 %i, 64
  %ahead = getelementptr i64, ptr %part, i64 %later
  call void @llvm.prefetch.p0(ptr %ahead, i32 0, i32 3, i32 1)
  %private_ahead = getelementptr i64, ptr %private, i64 %later
  call void @llvm.prefetch.p0(ptr %private_ahead, i32 0, i32 3, i32 1)
  %at = getelementptr i64, ptr %part, i64 %i
  call void @llvm.var.annotation.p0.p0(ptr %at, ptr null, ptr null, i32 0, ptr null), !cobra.note !92
  %v = load i64, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done, !prof !0
done:
  ret void
}

!0 = !{!"branch_weights", i32 1000, i32 1}

declare void @llvm.var.annotation.p0.p0(ptr, ptr, ptr, i32, ptr)
declare void @llvm.prefetch.p0(ptr, i32, i32, i32)
