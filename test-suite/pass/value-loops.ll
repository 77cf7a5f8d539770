; A loop gets a copy for each hot value that it does not change, and only then.
; RUN: %opt -passes=cobra-values -pass-remarks=cobra -pass-remarks-missed=cobra %s 2>%t | FileCheck %s --implicit-check-not='!cobra.note'
; RUN: FileCheck %s --check-prefix=REMARK <%t

define internal i32 @double(i32 %x) {
  %y = shl i32 %x, 1
  ret i32 %y
}

define internal i32 @flip(i32 %x) {
  %y = xor i32 %x, 99
  ret i32 %y
}

@sink = global ptr null
define internal i32 @rewires(i32 %x) {
  store ptr @flip, ptr @sink
  ret i32 %x
}

; REMARK: values: divisors: copied the loop for the divisor 10, 7
; CHECK-LABEL: define i32 @divisors
; CHECK: freeze i32 %divisor
; CHECK-DAG: udiv i32 %{{.*}}, 10
; CHECK-DAG: udiv i32 %{{.*}}, 7
define i32 @divisors(i32 %divisor, i32 %count) !prof !0 {
  br label %loop
loop:
  %i = phi i32 [ 0, %0 ], [ %next, %loop ]
  %sum = phi i32 [ 0, %0 ], [ %more, %loop ]
  %part = udiv i32 %i, %divisor, !cobra.note !{!{i64 10, double 0.5}, !{i64 7, double 0.25}}
  %more = add i32 %sum, %part
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %count
  br i1 %again, label %loop, label %done, !prof !1
done:
  ret i32 %more
}

; Each callback met one divisor in its phase, so there are two copies and not four.
; REMARK: values: fields: copied the loop for the call target double, flip
; REMARK-DAG: values: fields: copied the loop for the divisor 10{{$}}
; REMARK-DAG: values: fields: copied the loop for the divisor 7{{$}}
; CHECK-LABEL: define i32 @fields
; CHECK-NOT: call i32 @
define i32 @fields(ptr %stage, i32 %count) !prof !0 {
  %field = getelementptr inbounds i8, ptr %stage, i64 8
  br label %loop
loop:
  %i = phi i32 [ 0, %0 ], [ %next, %loop ]
  %sum = phi i32 [ 0, %0 ], [ %more, %loop ]
  %map = load ptr, ptr %stage
  %mapped = call i32 %map(i32 %i), !cobra.note !{!{ptr @double, double 0.5, double 0.0}, !{ptr @flip, double 0.0, double 0.5}}
  %divisor = load i32, ptr %field
  %part = udiv i32 %mapped, %divisor, !cobra.note !{!{i64 10, double 0.5, double 0.0}, !{i64 7, double 0.0, double 0.5}}
  %more = add i32 %sum, %part
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %count
  br i1 %again, label %loop, label %done, !prof !1
done:
  ret i32 %more
}

; REMARK: values: strided: copied the loop for the stride 3
; CHECK-LABEL: define void @strided
; CHECK: mul i64 %{{.*}}, 3
define void @strided(ptr %data, i64 %stride, i64 %count) !prof !0 {
  br label %loop
loop:
  %i = phi i64 [ 0, %0 ], [ %next, %loop ]
  %index = mul i64 %i, %stride
  %at = getelementptr i8, ptr %data, i64 %index
  store i8 1, ptr %at, !cobra.note !{!{i64 3, double 1.0}}
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %count
  br i1 %again, label %loop, label %done, !prof !1
done:
  ret void
}

; REMARK: values: rewired: did not specialise on the call target: the loop may change it
; CHECK-LABEL: define void @rewired
; CHECK-NOT: icmp eq ptr
define void @rewired(ptr %stage, i32 %count) !prof !0 {
  br label %loop
loop:
  %i = phi i32 [ 0, %0 ], [ %next, %loop ]
  %map = load ptr, ptr %stage
  call i32 %map(i32 %i), !cobra.note !{!{ptr @rewires, double 1.0}}
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %count
  br i1 %again, label %loop, label %done, !prof !1
done:
  ret void
}

; The pointer may be null when no turn takes the branch.
; REMARK: values: seldom_read: did not specialise on the divisor: it is not known before the loop
; CHECK-LABEL: define void @seldom_read
; CHECK-NOT: load
; CHECK: divide:
define void @seldom_read(ptr %place, ptr noalias %out, i32 %count, i32 %limit) !prof !0 {
  br label %loop
loop:
  %i = phi i32 [ 0, %0 ], [ %next, %latch ]
  %wanted = icmp ugt i32 %i, %limit
  br i1 %wanted, label %divide, label %latch
divide:
  %divisor = load i32, ptr %place
  %part = udiv i32 %i, %divisor, !cobra.note !{!{i64 10, double 0.5}}
  store i32 %part, ptr %out
  br label %latch
latch:
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %count
  br i1 %again, label %loop, label %done, !prof !1
done:
  ret void
}

; REMARK: values: short: did not specialise on the divisor: its loop has too few iterations
; CHECK-LABEL: define i32 @short
; CHECK-NOT: freeze
define i32 @short(i32 %divisor, i32 %start) !prof !0 {
  br label %loop
loop:
  %rest = phi i32 [ %start, %0 ], [ %next, %loop ]
  %next = udiv i32 %rest, %divisor, !cobra.note !{!{i64 10, double 0.5}}
  %again = icmp ugt i32 %next, 5
  br i1 %again, label %loop, label %done, !prof !{!"branch_weights", i32 1, i32 1}
done:
  ret i32 %next
}

; The stores may reach the divisor and the bound, so a test before the copy rules that out.
; REMARK: values: fills: copied the loop for the divisor 10
; CHECK-LABEL: define void @fills
; CHECK-DAG: ptrtoint ptr %out
; CHECK-DAG: udiv i32 %{{.*}}, 10
; CHECK-DAG: udiv i32 %{{.*}}, %divisor
define void @fills(ptr %place, ptr %bound, ptr %out) !prof !0 {
  br label %loop
loop:
  %i = phi i64 [ 0, %0 ], [ %next, %loop ]
  %at = getelementptr i32, ptr %out, i64 %i
  %old = load i32, ptr %at
  %divisor = load i32, ptr %place
  %part = udiv i32 %old, %divisor, !cobra.note !{!{i64 10, double 0.5}}
  store i32 %part, ptr %at
  %next = add nuw i64 %i, 1
  %count = load i64, ptr %bound
  %again = icmp ult i64 %next, %count
  br i1 %again, label %loop, label %done, !prof !1
done:
  ret void
}

; No test covers a store that goes anywhere, or one in a loop of unknown length.
; REMARK: values: scatters: did not specialise on the divisor: the loop may change it
; CHECK-LABEL: define void @scatters
; CHECK-NOT: udiv i64 %{{.*}}, 10
define void @scatters(ptr %place, ptr %out, i64 %count) !prof !0 {
  br label %loop
loop:
  %i = phi i64 [ 0, %0 ], [ %next, %loop ]
  %divisor = load i64, ptr %place
  %part = udiv i64 %i, %divisor, !cobra.note !{!{i64 10, double 0.5}}
  %at = getelementptr i64, ptr %out, i64 %part
  store i64 %i, ptr %at
  %next = add nuw i64 %i, 1
  %again = icmp ult i64 %next, %count
  br i1 %again, label %loop, label %done, !prof !1
done:
  ret void
}

; REMARK: values: until_zero: did not specialise on the divisor: the loop may change it
; CHECK-LABEL: define void @until_zero
; CHECK-NOT: udiv i32 %{{.*}}, 10
define void @until_zero(ptr %place, ptr %out) !prof !0 {
  br label %loop
loop:
  %at = phi ptr [ %out, %0 ], [ %next, %loop ]
  %old = load i32, ptr %at
  %divisor = load i32, ptr %place
  %part = udiv i32 %old, %divisor, !cobra.note !{!{i64 10, double 0.5}}
  store i32 %part, ptr %at
  %next = getelementptr i32, ptr %at, i64 1
  %again = icmp ne i32 %old, 0
  br i1 %again, label %loop, label %done, !prof !1
done:
  ret void
}

!0 = !{!"function_entry_count", i64 1000}
!1 = !{!"branch_weights", i32 1000, i32 1}
