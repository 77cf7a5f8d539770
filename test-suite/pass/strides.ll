; A stride is sampled once, on the way into its loop.
; RUN: %opt -passes=cobra-early -cobra-all-values %s | FileCheck %s --implicit-check-not='call void @cobra.sample'

; CHECK-LABEL: define void @multiplied
; CHECK: sext i32
; CHECK-NEXT: call void @cobra.sample.value(i64 0,
; CHECK: loop:
define void @multiplied(ptr %data, i32 %stride) {
  br label %loop
loop:
  %i = phi i32 [ 0, %0 ], [ %next, %loop ]
  %index = mul nsw i32 %i, %stride
  %wide = sext i32 %index to i64
  %at = getelementptr i32, ptr %data, i64 %wide
  %old = load i32, ptr %at
  store i32 %i, ptr %at
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: define void @stepped
; CHECK: call void @cobra.sample.value(i64 1,
; CHECK: loop:
define void @stepped(ptr %data, ptr %end, i64 %step) {
  br label %loop
loop:
  %at = phi ptr [ %data, %0 ], [ %next, %loop ]
  store i8 0, ptr %at
  %next = getelementptr i8, ptr %at, i64 %step
  %more = icmp ult ptr %next, %end
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: define void @step_changes
define void @step_changes(ptr %data, ptr %end) {
  br label %loop
loop:
  %at = phi ptr [ %data, %0 ], [ %next, %loop ]
  %step = load i64, ptr %at
  %next = getelementptr i8, ptr %at, i64 %step
  %more = icmp ult ptr %next, %end
  br i1 %more, label %loop, label %done
done:
  ret void
}
