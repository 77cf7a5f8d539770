; A load that looks ahead is either certain to be made later, or kept within the bound and the page.
; The loop's second copy has the same loads again, and is left out.
; RUN: %opt -passes=cobra-prefetch,verify -cobra-eager -cobra-disable=coherence %s \
; RUN:   | sed '/[.]fetching:/,/^$/d' \
; RUN:   | FileCheck %s --implicit-check-not='load volatile' --implicit-check-not=@cobra.stand_in
target triple = "x86_64-unknown-linux-gnu"

declare void @opaque()

; CHECK: @cobra.stand_in = private constant
; CHECK-LABEL: @counted(
; CHECK: %repeats.left = phi
; CHECK: %[[LATER:.*]] = add i64 %i, [[#D:]]
; CHECK: %[[COMES:.*]] = icmp sge i64 %repeats.left, [[#D]]
; CHECK: select i1 %[[COMES]], i64 %[[LATER]], i64 %i
; CHECK-NOT: inbounds
; CHECK: load ptr, ptr %{{[0-9]+}}, align 1{{$}}
; CHECK: load ptr, ptr %{{[0-9]+}}, align 1{{$}}
; CHECK: call void @llvm.prefetch
define void @counted(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds ptr, ptr %a, i64 %i
  %p = load ptr, ptr %at, !nonnull !{}, !noundef !{}
  %q = load ptr, ptr %p
  %v = load i8, ptr %q
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A store may yet change the later pointer, so it is prefetched but not followed.
; CHECK-LABEL: @overwritten(
; CHECK: load ptr, ptr %{{[0-9]+}}, align 1{{$}}
; CHECK-NEXT: %[[LATER:.*]] = freeze ptr
; CHECK-NOT: load ptr, ptr %[[LATER]]
; CHECK: call void @llvm.prefetch
define void @overwritten(ptr %a, ptr %other, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr ptr, ptr %a, i64 %i
  %p = load ptr, ptr %at
  %q = load ptr, ptr %p
  %v = load i8, ptr %q
  store ptr null, ptr %other
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @conditional(
; CHECK: %[[WANTED:[0-9]+]] = icmp ne ptr %{{[0-9]+}}, null
; CHECK: select i1 %[[WANTED]], ptr %{{[0-9]+}}, ptr @cobra.stand_in
define void @conditional(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr ptr, ptr %a, i64 %i
  %p = load ptr, ptr %at
  %is_set = icmp ne ptr %p, null
  br i1 %is_set, label %follow, label %latch
follow:
  %q = load ptr, ptr %p
  %v = load i8, ptr %q
  br label %latch
latch:
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @may_not_return(
; CHECK: %repeats.left = phi
; CHECK: %index = load i32, ptr %at
; CHECK: %[[TOUCHED:.*]] = ptrtoint ptr %at to i64
; CHECK: %[[PAGE:.*]] = and i64 %[[TOUCHED]], -4096
; CHECK: %[[INTO:.*]] = sub i64 %[[WANTED:.*]], %[[PAGE]]
; CHECK: %[[FITS:.*]] = icmp ule i64 %[[INTO]], 4092
; CHECK: select i1 %[[FITS]], i64 %[[WANTED]], i64 %[[TOUCHED]]
; CHECK: load volatile i32
; CHECK: %[[TRAPS:.*]] = icmp eq i32 %[[DIVISOR:.*]], 0
; CHECK: %[[SAFE:.*]] = select i1 %[[TRAPS]], i32 1, i32 %[[DIVISOR]]
; CHECK: udiv i32 1000, %[[SAFE]]
define void @may_not_return(ptr %a, ptr %table, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %a, i64 %i
  %index = load i32, ptr %at
  %slot = udiv exact i32 1000, %index
  %p = getelementptr i8, ptr %table, i32 %slot
  %v = load i8, ptr %p
  call void @opaque()
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Another thread may supply the later elements.
; CHECK-LABEL: @synchronises(
; CHECK: %repeats.left = phi
; CHECK: load volatile ptr
define void @synchronises(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  fence acquire
  %at = getelementptr ptr, ptr %a, i64 %i
  %p = load ptr, ptr %at
  %v = load i8, ptr %p
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @may_spin_for_ever(
; CHECK: %repeats.left = phi
; CHECK: load volatile ptr
define void @may_spin_for_ever(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr ptr, ptr %a, i64 %i
  %p = load ptr, ptr %at
  br label %spin
spin:
  %stays = load i1, ptr %p
  br i1 %stays, label %spin, label %latch
latch:
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The array may end with its sentinel.
; CHECK-LABEL: @sentinel(
; CHECK-NOT: load ptr, ptr %{{[0-9]+}}
; CHECK: ret void
define void @sentinel(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr ptr, ptr %a, i64 %i
  %p = load ptr, ptr %at
  %ends = icmp eq ptr %p, null
  br i1 %ends, label %done, label %latch
latch:
  %v = load i8, ptr %p
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The limit is the latest that the loop has read.
; CHECK-LABEL: @growing_bound(
; CHECK: %repeats.left = phi i64
; CHECK: load volatile ptr
; CHECK: sub i64 %n, %next
define void @growing_bound(ptr %a, ptr %size) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr ptr, ptr %a, i64 %i
  %p = load ptr, ptr %at
  %v = load i8, ptr %p
  call void @opaque()
  %next = add nuw i64 %i, 1
  %n = load i64, ptr %size
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Floating-point work runs early only if the loop is certain to do just that work.
; CHECK-LABEL: @floats(
; CHECK: %[[PRODUCT:[0-9]+]] = fmul double
; CHECK: fptosi double %[[PRODUCT]]
; CHECK-NOT: {{%[0-9]+}} = fdiv
; CHECK: ret void
define void @floats(ptr %a, ptr %table, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr double, ptr %a, i64 %i
  %x = load double, ptr %at
  %scaled = fmul double %x, 1000.0
  %index = fptosi double %scaled to i64
  %p = getelementptr i8, ptr %table, i64 %index
  %v = load i8, ptr %p
  %is_zero = fcmp oeq double %x, 0.0
  br i1 %is_zero, label %latch, label %divide
divide:
  %inverse = fdiv double 1000.0, %x
  %other = fptosi double %inverse to i64
  %q = getelementptr i8, ptr %table, i64 %other
  %w = load i8, ptr %q
  br label %latch
latch:
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @atomic_index(
; CHECK-NOT: load ptr
; CHECK: ret void
define void @atomic_index(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr ptr, ptr %a, i64 %i
  %p = load atomic ptr, ptr %at monotonic, align 8
  %v = load i8, ptr %p
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @list(
; CHECK-NOT: call
; CHECK: ret void
define void @list(ptr %head) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %head, %entry ], [ %next, %loop ]
  %next = load ptr, ptr %p
  %more = icmp ne ptr %next, null
  br i1 %more, label %loop, label %done
done:
  ret void
}
